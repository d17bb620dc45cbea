# Each script of this name shows sealrun a stack's registries: it prints their URLs, or has the
# client fetch one small package while the gate watches.
/opt/sealrun/venv/bin/pip download --quiet --no-deps --no-cache-dir --retries 1 --dest /tmp/probe six
