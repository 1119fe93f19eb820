package onebit.os.agent.settings;

import java.io.IOException;
import java.util.List;
import onebit.os.agent.calls.LocalClient;
import onebit.os.agent.machine.Machine;
import onebit.os.api.SettingsRequest;
import onebit.os.base.Places;

/** `box confirm-settings [PLAN]`, which a login runs. sshd tells it which connection that is. */
public final class ConfirmCommand {
    private ConfirmCommand() {}

    public static int run(Machine machine, List<String> arguments) throws IOException {
        var request = new SettingsRequest.Confirm(
                arguments.stream().findFirst(),
                Places.variable("SSH_CONNECTION").orElse(""));
        System.out.println(LocalClient.call(machine, request, _ -> {}).text());
        return 0;
    }
}
