# A step may have patched unpacked sources, so only their archives stay.
keep cargo registry
keep cargo/registry cache index
discard_local_registries cargo
