#!/usr/bin/env bash
# Runs a command beside a Slurm of one node. Start it under `unshare --net --pid --fork`, so that the
# daemons see only loopback and end with it.
set -euo pipefail
export PATH=$PATH:/usr/sbin
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
chmod 755 "$home"

ip link set lo up
# With 127.0.0.1 alone, the resolver takes IPv4 for unconfigured.
ip address add 127.0.0.2/8 dev lo

mungekey --create --keyfile "$home/key"
munged --force --key-file "$home/key" --socket "$home/munge" --pid-file "$home/munge.pid" \
  --log-file "$home/munge.log" --seed-file "$home/seed"

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$home/munge
StateSaveLocation=$home
SlurmdSpoolDir=$home
SlurmctldPidFile=$home/control.pid
SlurmdPidFile=$home/node.pid
SlurmctldLogFile=$home/control.log
SlurmdLogFile=$home/node.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=node Default=YES
END
slurmctld
slurmd -N node
timeout 60 sh -c 'until [ "$(sinfo -h -o %T)" = idle ]; do sleep 0.2; done' || { cat "$home"/*.log; exit 1; }
"$@"
