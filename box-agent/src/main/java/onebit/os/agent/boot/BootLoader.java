package onebit.os.agent.boot;

import java.io.IOException;
import onebit.os.api.BootRequest;
import onebit.os.base.BadInput;
import onebit.os.base.HostCommand;

/** systemd-boot and its EFI variables. */
public interface BootLoader {
    /** Takes the counter off the entry that this boot came from. */
    void markGood() throws IOException;

    /** Leaves the entry that this boot came from with no tries. Only for a boot that was counted. */
    void markBad() throws IOException;

    /** Clears a default from the menu's "d" key or an earlier system, which would override versions and boot counts. */
    void forgetDefaultEntry() throws IOException;

    /** Makes the next boot take the version before, and refuses the running one. Returns what to tell the operator. */
    default String rollBack() throws IOException {
        var result = runRollbackScript();
        return switch (result.status()) {
            case 0 -> result.output().strip();
            case 2 -> throw new BadInput(result.errors(), BootRequest.RollBack.ONLY_AFTER_AN_UPDATE);
            default -> throw new IOException("the rollback failed: " + result.errors());
        };
    }

    /** The script takes the {@link UpdateLock} itself. */
    HostCommand.Result runRollbackScript() throws IOException;

    /** Puts the running version's loader on the ESP, if it is newer. */
    void update() throws IOException;
}
