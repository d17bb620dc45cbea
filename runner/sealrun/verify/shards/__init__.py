"""`sealrun evidence merge`: joins the runs of a plan's shards into one."""
