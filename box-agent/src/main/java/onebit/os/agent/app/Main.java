package onebit.os.agent.app;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import onebit.os.agent.fetch.FetchService;
import onebit.os.agent.gateway.Gateway;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.settings.ConfirmCommand;
import onebit.os.agent.settings.SetupImport;
import onebit.os.agent.update.UpdateCommands;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;

/** The box's program. Its first argument says which part of it runs; the units and /usr/libexec/1bit-os give that. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        Locale.setDefault(Locale.ROOT);
        try {
            System.exit(run(
                    arguments.length == 0 ? "" : arguments[0],
                    Stream.of(arguments).skip(1).toList()));
        } catch (Failure e) {
            exit(e);
        } catch (IOException e) {
            exit(IoErrors.asFailure(e));
        }
    }

    private static int run(String part, List<String> arguments) throws IOException {
        return switch (part) {
            case "agent" -> AgentService.run(machine());
            case "confirm-settings" -> ConfirmCommand.run(machine(), arguments);
            case "download" -> FetchService.run(Path.of("/"));
            case "gateway" -> Gateway.run(Path.of("/"));
            case "import-setup" -> SetupImport.run(machine());
            case "status" -> StatusCommand.run(machine());
            case "update" -> UpdateCommands.on(machine(), true).update(arguments);
            case "update-by-timer" -> UpdateCommands.on(machine(), false).byTimer();
            default -> throw new BadInput("the box's program has no part '%s'".formatted(part), "use `1bit-os box`");
        };
    }

    private static Machine machine() {
        return Machine.at(Path.of("/"));
    }

    private static void exit(Failure failure) {
        System.err.printf("%s%n  fix: %s%n", failure.problem(), failure.fix());
        System.exit(failure.exitStatus());
    }
}
