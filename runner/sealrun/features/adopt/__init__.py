"""`sealrun init --adopt`: hands a repository's GitHub jobs over to sealrun, and loses none."""
