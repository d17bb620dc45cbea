# Run inside a nested engine's container. It boots a copy of that container under QEMU's software emulation, with
# cgroup v2 alone, and sends the engine's port there. The guest can reach nothing else.
cat > /guest-init <<'END'
#!/bin/sh
export PATH=/usr/sbin:/usr/bin ENGINE=docker
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -o remount,exec /run
busybox ifconfig lo up
busybox ifconfig eth0 10.0.2.15
exec tini -- /usr/local/bin/start
END
chmod +x /guest-init
# mkfs leaves some files empty when it reads them from an overlay.
cp -ax / /run/root
cp -a /var/lib/engine /run/root/var/lib/
mkfs.ext4 -q -O ^has_journal -d /run/root /run/disk 8G
rm -r /run/root
qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 3G -display none -serial file:/run/guest.log -daemonize \
    -kernel /vmlinuz -initrd /initrd.img -drive file=/run/disk,format=raw,if=virtio,cache=unsafe \
    -append "root=/dev/vda rw init=/guest-init console=ttyS0 net.ifnames=0 mitigations=off fsck.mode=skip quiet" \
    -nic user,model=virtio-net-pci,restrict=on,hostfwd=tcp::2377-:2376
iptables -t nat -I PREROUTING -p tcp --dport 2376 -j REDIRECT --to-ports 2377
# The guest has a route only to QEMU's own address.
iptables -t nat -A INPUT -p tcp --dport 2377 -j SNAT --to-source 10.0.2.2
