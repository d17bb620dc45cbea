"""The workspace as every step sees it, on any engine."""

REPO = "/sealrun/repo"
HOME = "/sealrun/home"
DOWNLOADS = f"{HOME}/.cache"
USER_ID = 10001
