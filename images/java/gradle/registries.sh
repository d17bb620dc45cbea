# The plugin portal, and the host that it sends downloads on to.
[ "${SEALRUN_INSTALLERS:-}" = mirrored ] || printf 'https://%s.gradle.org\n' plugins plugins-artifacts
