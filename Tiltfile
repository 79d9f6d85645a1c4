# `tilt up` runs the fleet of deploy/k8s with the support example, which needs no key.
# The API and the console are then on port 7470, with the token in .tilt/secrets/api-tokens/root, and Jaeger on 16686.
# Saving a Go file restarts the services inside their pods. Saving a config rolls the pods that use it.
version_settings(check_updates=False, constraint='>=0.33.0')

services = ['kernel', 'model-worker', 'tool-worker', 'memory-worker', 'recorder', 'replayer', 'gateway']

local_resource(
    'compile',
    'go build -o .tilt/bin/reel ./cmd/reel',
    env={'CGO_ENABLED': '0', 'GOOS': 'linux'},
    deps=['go.mod', 'go.sum', 'cmd', 'internal', 'pkg', 'plugins', 'services'],
    ignore=['**/*_test.go', '**/testdata'],
    labels=['reel'],
)

docker_build(
    'reel',
    '.',
    dockerfile='deploy/tilt/Dockerfile',
    only=['.tilt/bin', 'deploy/tilt/reload'],
    live_update=[sync('.tilt/bin', '/app'), run('kill -USR1 1')],
)

k8s_yaml(kustomize('deploy/tilt'))
k8s_yaml(local(['deploy/make-secrets', os.getenv('REEL_TILT_SECRETS', '.tilt/secrets')], quiet=True))

k8s_resource('nats', port_forwards=4222, labels=['infrastructure'])
k8s_resource('jaeger', port_forwards=16686, labels=['infrastructure'])
for service in services:
    k8s_resource(service, resource_deps=['compile', 'nats'], labels=['reel'])
k8s_resource('gateway', port_forwards=7470)
