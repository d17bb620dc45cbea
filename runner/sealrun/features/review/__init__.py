"""`sealrun review`: an implementation against its intent."""
