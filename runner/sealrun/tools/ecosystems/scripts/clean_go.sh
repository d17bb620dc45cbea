# A step may have patched unpacked sources, so only their archives stay.
keep go-mod cache
discard "$CACHE/go-mod/cache/vcs"
