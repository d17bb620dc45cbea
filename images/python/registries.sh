uv pip install --quiet --no-cache --target /tmp/probe-uv six
