package onebit.os.agent.boot;

import java.io.IOException;

/** systemd-boot, and what it keeps in the firmware's memory. */
public interface BootLoader {
    /** Takes the counter off the entry that this boot came from. */
    void markGood() throws IOException;

    /** Leaves the entry that this boot came from with no tries. Only for a boot that was counted. */
    void markBad() throws IOException;

    /** A default from the menu's "d" key, or from an earlier system, would win over versions and boot counts. */
    void forgetDefaultEntry() throws IOException;

    /** Puts the running version's loader on the ESP, if it is newer. */
    void update() throws IOException;
}
