"""The main job: snapshot, plan, execute, decide and seal. Also replay, shell and the merging of shards."""
