# Runs a sweep (the arguments) on a Ray cluster of two hosts, and unplugs the second in mid-run.
# Call it inside new user, network and process namespaces: Ray listens on every interface.
set -eu
ray_start="$RAY start --num-cpus 1 --object-store-memory 100000000 --disable-usage-stats"

unshare --net --pid --fork --kill-child sleep infinity &
second=$!
until [ "$(readlink /proc/$second/ns/net)" != "$(readlink /proc/self/ns/net)" ]; do sleep 0.05; done
until [ -n "$(cat /proc/$second/task/$second/children)" ]; do sleep 0.05; done
on_second="nsenter --net --pid --target $(cat /proc/$second/task/$second/children)"

ip link add name wire0 type veth peer name wire1 netns $second
ip link add name switch type bridge  # it keeps the first host's address when the wire goes
ip address add 10.200.0.1/24 dev switch
ip link set dev switch up
ip link set dev wire0 master switch up
ip link set dev lo up
$on_second sh -c 'ip address add 10.200.0.2/24 dev wire1; ip link set dev wire1 up; ip link set dev lo up'

MOODY_HOST=first $ray_start --head --node-ip-address 10.200.0.1 --port 6379 \
    --include-dashboard false --temp-dir "$RAY_TMPDIR" >&2
MOODY_HOST=second $on_second unshare --mount --mount-proc \
    $ray_start --address 10.200.0.1:6379 --node-ip-address 10.200.0.2 >&2

(until [ -e unplug ]; do sleep 0.1; done; ip link set dev wire0 down; kill -KILL $second) &
"$@" --ray 10.200.0.1:6379
