package onebit.os.agent.app;

import onebit.os.agent.boot.BootDevices;
import onebit.os.agent.fetch.FetchClient;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.install.Disks;
import onebit.os.agent.install.RealDisks;
import onebit.os.agent.machine.Engines;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.PartitionTables;
import onebit.os.agent.machine.Sfdisk;
import onebit.os.agent.serving.UnitEngines;
import onebit.os.agent.status.Sensors;
import onebit.os.agent.update.Sysupdate;

/** The parts of the machine that only some of the agent needs, each behind a narrow interface. */
public record Devices(
        Engines engines,
        PartitionTables partitionTables,
        BootDevices boot,
        Fetcher fetcher,
        Sysupdate sysupdate,
        Disks disks,
        Sensors sensors) {
    static Devices real(Machine machine) {
        return new Devices(
                new UnitEngines(machine),
                new Sfdisk(),
                BootDevices.real(machine),
                new FetchClient(machine.run("download.sock")),
                Sysupdate.REAL,
                new RealDisks(machine),
                Sensors.real());
    }
}
