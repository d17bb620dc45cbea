apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
# With this it stops at a sysctl that it dislikes, and writes none.
protectKernelDefaults: true
makeIPTablesUtilChains: false
failSwapOn: false
oomScoreAdj: 0
maxOpenFiles: 20000
podPidsLimit: 4096
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}, x509: {clientCAFile: /run/node/cert.pem}}
authorization: {mode: AlwaysAllow}
# The disk is the machine's, and may be mostly full of other things.
evictionHard: {nodefs.available: 500Mi}
imageGCHighThresholdPercent: 100
