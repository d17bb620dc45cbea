# All that `sealrun run --engine kubernetes` needs in a cluster. docs/kubernetes.md explains it.
apiVersion: v1
kind: Namespace
metadata:
  name: sealrun
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: sealrun-store, namespace: sealrun}
spec:
  # ReadWriteOnce is enough if every pod runs on one node.
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 50Gi}}
---
# The account that sealrun itself runs as. Its pods run as `default`, with no token.
apiVersion: v1
kind: ServiceAccount
metadata: {name: sealrun, namespace: sealrun}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: sealrun, namespace: sealrun}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, delete, deletecollection]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  # A WebSocket needs `get`, and from Kubernetes 1.35 `create` as well.
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
  # Only events say why a pod was not made, or its volume not mounted.
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: sealrun, namespace: sealrun}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sealrun}
subjects: [{kind: ServiceAccount, name: sealrun, namespace: sealrun}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: deny-all, namespace: sealrun}
spec:
  podSelector: {matchExpressions: [{key: sealrun/role, operator: Exists}]}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: install, namespace: sealrun}
spec:
  podSelector: {matchLabels: {sealrun/role: install}}
  policyTypes: [Egress]
  egress: [{to: [{podSelector: {matchLabels: {sealrun/role: gate}}}]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gate, namespace: sealrun}
spec:
  podSelector: {matchLabels: {sealrun/role: gate}}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{podSelector: {matchLabels: {sealrun/role: install}}}]}]
  egress: [{}]
---
# The listener for the proof of isolation reads and sends nothing. It is open to all, so that only a
# check's own policy can keep the check from it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: listener, namespace: sealrun}
spec:
  podSelector: {matchLabels: {sealrun/role: store}}
  policyTypes: [Ingress]
  ingress: [{ports: [{protocol: TCP, port: 8000}]}]
