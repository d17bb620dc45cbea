cargo new --quiet --vcs none /tmp/probe-cargo
cd /tmp/probe-cargo
echo 'cfg-if = "=1.0.0"' >> Cargo.toml
cargo fetch --quiet
