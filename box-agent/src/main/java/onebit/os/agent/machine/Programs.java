package onebit.os.agent.machine;

import java.io.IOException;
import java.util.List;
import onebit.os.base.HostCommand;
import onebit.os.base.Text;

/** Runs the image's programs. No shell reads the arguments. */
public final class Programs {
    private Programs() {}

    /** The output of a program that must succeed. */
    public static String output(String... command) throws IOException {
        return output(List.of(command));
    }

    public static String output(List<String> command) throws IOException {
        var result = attempt(command);
        if (result.status() != 0) {
            throw new IOException("%s failed:%s".formatted(command.getFirst(), Text.tail(result.errors(), 5)));
        }
        return result.output();
    }

    public static HostCommand.Result attempt(List<String> command) throws IOException {
        return HostCommand.run(command, command.getFirst());
    }
}
