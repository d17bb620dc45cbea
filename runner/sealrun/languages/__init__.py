"""All that is known of each language, in a folder for each."""
