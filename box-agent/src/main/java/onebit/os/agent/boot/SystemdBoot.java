package onebit.os.agent.boot;

import java.io.IOException;
import java.util.List;
import onebit.os.agent.machine.Programs;
import onebit.os.base.HostCommand;

/** The real boot loader. */
final class SystemdBoot implements BootLoader {
    private static final String BLESS = "/usr/lib/systemd/systemd-bless-boot";

    @Override
    public void markGood() throws IOException {
        Programs.output(BLESS, "good");
    }

    @Override
    public void markBad() throws IOException {
        Programs.output(BLESS, "bad");
    }

    // It is a script, since rolling back needs it with no Java.
    @Override
    public void forgetDefaultEntry() throws IOException {
        Programs.output("/usr/libexec/1bit-os/forget-default-entry");
    }

    @Override
    public HostCommand.Result runRollbackScript() throws IOException {
        return Programs.attempt(List.of("/usr/libexec/1bit-os/rollback"));
    }

    @Override
    public void update() throws IOException {
        Programs.output("bootctl", "--quiet", "--graceful", "--variables=no", "update");
    }
}
