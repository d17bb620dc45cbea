"""What sealrun knows of other programs. Start at `record.py`; the records themselves are under `catalog/`."""
