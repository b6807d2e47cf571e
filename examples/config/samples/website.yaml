apiVersion: web.example.com/v1
kind: Website
metadata:
  name: hello
spec:
  image: nginx:1.29
  replicas: 2
  pages:
  - name: index
    html: <h1>Hello</h1>
  - name: about
    html: <h1>About us</h1>
