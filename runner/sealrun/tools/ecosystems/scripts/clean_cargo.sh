# A step may have patched unpacked sources, so only their archives stay.
keep cargo registry git
keep cargo/registry cache index
keep cargo/git db
discard_local_registries cargo
