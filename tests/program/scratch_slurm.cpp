#include "program/scratch_slurm.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

namespace flagcost::test {
namespace {

// The socket keeps the port from others while it lives.
int free_port(Descriptor& holder) {
  holder = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(holder.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(holder.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  return ntohs(address.sin_port);
}

std::string configuration(const fs::path& folder, std::string_view user) {
  std::array<Descriptor, 2> holders;
  return fmt::format(R"(ClusterName=scratch
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={2}
SlurmdPort={3}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={1}
SlurmdUser={1}
AuthType=auth/munge
AuthInfo=socket={0}/munge.sock
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/node.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
ReturnToService=2
MaxArraySize=2
MessageTimeout=4
KillWait=2
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1 Features=red,blue
PartitionName=p Nodes=ALL Default=YES State=UP
)",
                     folder.string(), user, free_port(holders[0]), free_port(holders[1]));
}

} // namespace

ScratchSlurm::ScratchSlurm(const Sandbox& box) : _box(box) {
  const std::string obstacle = start();
  _up = obstacle.empty();
  if (!_up) {
    skip(obstacle);
  }
}

Command ScratchSlurm::daemon(const std::string& script) const {
  Command command = _box.command("PATH=$PATH:/usr/sbin; cd slurm; " + script);
  command.stdout_file = command.stderr_file = _box / "slurm/log";
  return command;
}

std::string ScratchSlurm::start() {
  if (_box.sh("PATH=$PATH:/usr/sbin; for tool in munged slurmctld slurmd sbatch; do command -v "
              "$tool || exit; done")
          .status != 0) {
    return "Slurm or munge is not installed";
  }
  // The daemons listen on the address of the host's name.
  if (!_box.sh("getent ahostsv4 $(uname -n)").out.starts_with("127.")) {
    return "the host's name is not on the loopback interface, so Slurm would listen beyond it";
  }
  _box.write("slurm/slurm.conf", configuration(_box / "slurm", trim(_box.sh("id -un").out)));
  _box.write("slurm/cgroup.conf",
             _box.sh("sinfo --version").out < "slurm-wlm 24" ? "" : "CgroupPlugin=disabled\n");
  _munge.emplace(daemon(R"(mkdir state spool; mungekey -c -k munge.key
exec munged -F --force -S "$PWD/munge.sock" --key-file=munge.key --pid-file=munge.pid --seed-file=munge.seed --origin=127.0.0.1)"));
  if (eventually([&] { return fs::exists(_box / "slurm/munge.sock"); })) {
    start_controller();
    _node.emplace(daemon("exec slurmd -D -N localhost"));
    if (eventually([&] { return _box.sh("sinfo -h -o %T").out == "idle\n"; })) {
      return "";
    }
  }
  return "Slurm did not come up: " + read_tail(_box / "slurm/log", 2000);
}

void ScratchSlurm::start_controller() {
  _controller.emplace(daemon("exec slurmctld -D"));
}

void ScratchSlurm::stop_controller() {
  _controller->stop(std::chrono::seconds(30));
}

Strings ScratchSlurm::tasks(const std::string& states) const {
  return lines(_box.sh("squeue -h -r -o '%i %T' -t " + states).out);
}

} // namespace flagcost::test
