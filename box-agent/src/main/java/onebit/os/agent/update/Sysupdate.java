package onebit.os.agent.update;

import java.io.IOException;
import onebit.os.agent.boot.BootEntries;
import onebit.os.agent.machine.Programs;

/** Writes the files in /var/lib/1bit/update/verified to the idle slot, and last of all the UKI, with two boot tries. */
public interface Sysupdate {
    Sysupdate REAL = version -> {
        Programs.output("/usr/lib/systemd/systemd-sysupdate", "update", version);
        Programs.output("sync", "--file-system", BootEntries.FOLDER);
    };

    void install(String version) throws IOException;
}
