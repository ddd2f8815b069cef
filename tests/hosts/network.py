"""Hosts made of namespaces. Their network is joined to nothing else, not even this machine's."""

import os
import shutil
import subprocess
import sys

from factorscore.kernels.cache import cache_folder

# Every host has its own folder under the same path, and can write nowhere else.
ISOLATE = """
set -e
hostname "$1"
mount --bind "$2/$1" "$2"
mount -t tmpfs tmpfs /dev/shm
mount -o remount,bind,ro /
if mountpoint -q /tmp; then mount -o remount,bind,ro /tmp; fi
ip link set lo up
echo ready
exec cat
"""
UNSHARE = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]


def why_not():
    """The reason why hosts cannot be made here, or None."""
    if sys.platform != "linux" or not all(map(shutil.which, ("ip", "unshare", "nsenter"))):
        return "test hosts need Linux, with iproute2 and util-linux"
    trial = "ip link add name b type bridge && ip link add name v type veth peer name w"
    done = subprocess.run([*UNSHARE, "sh", "-c", trial], capture_output=True, text=True)
    return f"cannot make namespaces: {done.stderr.strip()}" if done.returncode else None


class Host:
    """All its processes end when it is stopped, or when this process ends."""

    def __init__(self, name, address, folders, environment):
        self.name = name
        self.address = address
        self.folder = folders / name  # as seen from outside
        self.home = self.folder / "home"
        self._own_home = folders / "home"
        (self.folder / "tmp").mkdir(parents=True)
        self.home.mkdir()
        if kernels := cache_folder():  # spares each host the compiling
            shutil.copytree(kernels, self.home / ".cache" / kernels.parent.name / kernels.name)
        kept = ("PATH", "PYTHONPATH", "LANG", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
        self._environment = {name: os.environ[name] for name in kept if name in os.environ}
        self._environment |= {"HOME": str(self._own_home), "TMPDIR": str(folders / "tmp")}
        self._environment |= environment
        self._started = []
        self._holder = subprocess.Popen(
            [*UNSHARE, "sh", "-c", ISOLATE, "sh", name, folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"ready\n"
        self.pid = self._holder.pid

    def start(self, *command, **streams):
        """Output goes to the host's log, unless `streams` says otherwise."""
        namespaces = [f"--pid=/proc/{self.pid}/ns/pid_for_children", "--net", "--mount", "--uts"]
        enter = ["nsenter", "--target", self.pid, *namespaces, "env", "-C", self._own_home]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [str(word) for word in (*enter, *command)],
                env=self._environment,
                text=True,
                **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | streams,
            )
        self._started.append(process)
        return process

    def run(self, *command):
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = process.communicate()
        assert process.returncode == 0, f"{self.name}: {command}: {err}"
        return out

    def ip(self, *commands):
        self.run("sh", "-ec", "; ".join(f"ip {command}" for command in commands))

    def log(self):
        return (self.folder / "log").read_text()

    def stop(self):
        self._holder.kill()
        for process in (*self._started, self._holder):
            with process:  # closes its pipes, and waits
                pass


class Network:
    """Hosts on one switch. `delay` is the milliseconds that each link adds in each direction."""

    def __init__(self, folder, environment, delay=None):
        self._folders = folder / "hosts"
        self._environment = environment
        self._delay = delay
        self._switch = Host("switch", None, self._folders, {})
        self._switch.ip("link add name switch type bridge", "link set switch up")
        self.hosts = []

    def add(self, name):
        host = Host(name, f"10.77.0.{len(self.hosts) + 1}", self._folders, self._environment)
        self.hosts.append(host)
        cable = f"{name}-cable" if self._delay is not None else name
        outside = ["ip", "link", "add", "name", cable, "netns", str(self._switch.pid), "type"]
        subprocess.run([*outside, "veth", "peer", "eth0", "netns", str(host.pid)], check=True)
        host.ip(f"address add {host.address}/24 dev eth0", "link set eth0 up")
        if self._delay is not None:
            self._slow_down(cable, port=name)
        self._switch.ip(f"link set dev {name} master switch up")
        return host

    def cut(self, host):
        """Its packets vanish, and nobody is told."""
        self._switch.ip(f"link set dev {host.name} nomaster")

    def mend(self, host):
        self._switch.ip(f"link set dev {host.name} master switch")

    def _slow_down(self, cable, port):
        """With Debian's vde-switch and vde-wirefilter, since not every kernel has netem."""
        tap, bridge = f"{port}-tap", f"{port}-join"
        self._switch.ip(
            f"tuntap add {tap} mode tap",
            f"tuntap add {port} mode tap",
            f"link set dev {tap} txqueuelen 20000",  # or bursts are dropped
            f"link set dev {port} txqueuelen 20000",
            f"link add name {bridge} type bridge",
            f"link set dev {cable} master {bridge} up",
            f"link set dev {tap} master {bridge} up",
            f"link set dev {bridge} up",
        )
        socket = f"/dev/shm/{port}"
        self._switch.start("sh", "-c", f"sleep infinity | vde_switch --hub -t {tap} -s {socket}")
        self._switch.run(
            "timeout", "20", "sh", "-c", f"until [ -S {socket}/ctl ]; do sleep .1; done"
        )
        relay = f"sleep infinity | wirefilter -v {socket}:tap://{port} -d {self._delay}"
        self._switch.start("sh", "-c", relay)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for host in (*self.hosts, self._switch):
            host.stop()
