---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: website-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  - services
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - web.example.com
  resources:
  - websites
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - web.example.com
  resources:
  - websites/finalizers
  verbs:
  - update
- apiGroups:
  - web.example.com
  resources:
  - websites/status
  verbs:
  - patch
