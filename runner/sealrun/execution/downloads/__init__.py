"""What a run's steps download: the record that it makes, the record that it replays, and the faults in either."""
