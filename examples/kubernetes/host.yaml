# A host that runs its commands under the backend landlock, in a pod that the restricted Pod Security
# profile admits. It needs no role. The image has a JRE, and the host's jar: here, the example runner's.
apiVersion: v1
kind: Pod
metadata:
  name: fence-host
spec:
  restartPolicy: Never
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: host
      image: fence-host:example
      command: [java, -jar, /app/fence-examples.jar]
      args: [run, --backend, landlock, --workspace, ., --host, example.org, --, sh, -c, "echo built > result && cat result"]
      workingDir: /work
      env:
        - name: HOME
          value: /home/host
        - name: LANG
          value: C.UTF-8
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
      volumeMounts:
        - name: work
          mountPath: /work
        - name: home
          mountPath: /home/host
  volumes:
    - name: work
      emptyDir: {}
    - name: home
      emptyDir: {}
