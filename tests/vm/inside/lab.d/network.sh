# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# A host, a router and a target in one guest, and what can go wrong between them:
#   device 0 on h0, 10.0.1.1 -- r0 [router] r1 -- 10.0.2.1 on t0, device 1

readonly ROUTED_HOST=10.0.1.1 ROUTED_TARGET=10.0.2.1

usage_network() {
    cat <<'END'
  routed-up [DRIVER]              two devices with a router between; targets use the second
  net FAULT [off]                 carrier down address mtu firewall jumbo loss=PERCENT delay=MS
END
}

on_router() { ip netns exec router "$@"; }
route_of_host() { ip route replace default via 10.0.1.254 dev h0 src "$ROUTED_HOST" table 101; }

# The soft drivers live in the first namespace only, where both addresses are local. So rules send
# their packets out before the local table is asked.
lab_routed_up() {
    local driver=${1:-$(default_driver)}
    modprobe -a veth sch_netem sch_tbf "${driver/rxe/rdma_rxe}" rdma_ucm
    ip netns add router
    # rdma_cm matches neighbours by index, whatever their namespace, so no two may share one.
    ip -batch - <<END
link add h0 index 1001 mtu 9000 type veth peer name r0 index 1002 mtu 9000 netns router
link add t0 index 1003 mtu 9000 type veth peer name r1 index 1004 mtu 9000 netns router
address add $ROUTED_HOST/24 dev h0
address add $ROUTED_TARGET/24 dev t0
link set h0 up
link set t0 up
rule add pref 10 iif h0 lookup local
rule add pref 11 iif t0 lookup local
rule add pref 20 to $ROUTED_TARGET lookup 101
rule add pref 21 to $ROUTED_HOST lookup 102
rule add pref 100 lookup local
rule delete pref 0
route add default via 10.0.2.254 dev t0 src $ROUTED_TARGET table 102
END
    route_of_host
    ip -netns router -batch - <<END
address add 10.0.1.254/24 dev r0
address add 10.0.2.254/24 dev r1
link set r0 up
link set r1 up
END
    on_router sysctl -qw net.ipv4.ip_forward=1
    sysctl -qw net.ipv4.conf.{h0,t0}.accept_local=1
    await grep -qx up /sys/class/net/h0/operstate
    await grep -qx up /sys/class/net/t0/operstate
    rdma link add "${driver}0" type "$driver" netdev h0
    rdma link add "${driver}1" type "$driver" netdev t0
    echo "$ROUTED_TARGET" >/run/lab-address
}

lab_net() {
    case $1-${2:-on} in
    carrier-on) on_router ip link set r0 down ;;
    carrier-off) on_router ip link set r0 up ;;
    down-on) ip link set h0 down ;;
    down-off) ip link set h0 up && route_of_host ;;
    address-on) ip address delete "$ROUTED_HOST/24" dev h0 ;;
    address-off) ip address add "$ROUTED_HOST/24" dev h0 && route_of_host ;;
    mtu-on) ip link set t0 mtu 1500 && on_router ip link set r1 mtu 1500 ;;
    mtu-off) ip link set t0 mtu 9000 && on_router ip link set r1 mtu 9000 ;;
    # The rest hit what goes to the target. A bucket drops what is larger than itself, silently.
    firewall-on) on_router tc qdisc add dev r1 root netem loss 100% ;;
    jumbo-on) on_router tc qdisc add dev r1 root tbf rate 1gbit burst 1600 limit 1mb ;;
    loss=*-on) on_router tc qdisc add dev r1 root netem loss "${1#*=}%" ;;
    delay=*-on) on_router tc qdisc add dev r1 root netem delay "${1#*=}ms" ;;
    firewall-off | jumbo-off | loss*-off | delay*-off) on_router tc qdisc delete dev r1 root ;;
    *) die "no network fault named $1" ;;
    esac
}

release_network() {
    exists /run/netns/router || return 0
    on_router tc qdisc replace dev r1 root pfifo
    lab_net carrier off
}

driver_down_routed() {
    exists /run/netns/router || return 0
    ip -batch - <<END
rule add pref 0 lookup local
$(printf 'rule delete pref %d\n' 10 11 20 21 100)
link delete h0
link delete t0
netns delete router
END
    await absent '/sys/class/infiniband/*'
}
