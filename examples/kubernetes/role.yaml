# All that the backend kubernetes needs. Give it a namespace of its own: whoever may create pods in a
# namespace can mount its secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fence
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # Before Kubernetes 1.35, get is enough.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, get]
