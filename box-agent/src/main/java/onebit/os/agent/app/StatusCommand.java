package onebit.os.agent.app;

import java.io.IOException;
import onebit.os.agent.calls.LocalClient;
import onebit.os.agent.machine.Machine;
import onebit.os.api.StatusRequest;
import onebit.os.status.StatusFields;

/** /usr/libexec/1bit-os/status. Earlier versions of `1bit-os box` read its lines before they push an update. */
final class StatusCommand {
    private StatusCommand() {}

    static int run(Machine machine) throws IOException {
        System.out.print(new StatusFields(LocalClient.call(machine, new StatusRequest.Get(), _ -> {})).asLines());
        return 0;
    }
}
