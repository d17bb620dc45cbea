"""Java, with Maven and Gradle."""
