package onebit.os.agent.update;

import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.function.Consumer;
import onebit.os.agent.calls.LocalClient;
import onebit.os.agent.machine.Machine;
import onebit.os.api.Reply;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateRequest.Result;
import onebit.os.api.UpdateRequest.State;
import onebit.os.base.BadInput;
import onebit.os.base.Failure;
import org.apache.commons.io.function.IOFunction;

/** The box's own ways to ask its agent for an update. Each returns its exit status. */
public record UpdateCommands(IOFunction<UpdateRequest<Result>, Result> agent, PrintStream out, PrintStream err) {
    private static final int OLDER = 3;
    private static final int NEEDS_A_FILE = 4;

    /** {@code showSteps} is off for a unit, since the agent's steps are in the journal already. */
    public static UpdateCommands on(Machine machine, boolean showSteps) {
        Consumer<Reply> listener = reply -> {
            if (showSteps && reply instanceof Reply.Step step) {
                System.out.println(step.text());
            }
        };
        return new UpdateCommands(request -> LocalClient.call(machine, request, listener), System.out, System.err);
    }

    /** /usr/libexec/1bit-os/update [VERSION], on which the operator's program of any version relies. */
    public int update(List<String> arguments) throws IOException {
        if (arguments.size() > 1) {
            throw new BadInput("update takes at most one version", "run: /usr/libexec/1bit-os/update [VERSION]");
        }
        var result = agent.apply(
                arguments.isEmpty()
                        ? new UpdateRequest.FromChannel(false)
                        : new UpdateRequest.FromStaging(arguments.getFirst()));
        int status = switch (result.state()) {
            case OLDER -> OLDER;
            case NEEDS_FILES -> NEEDS_A_FILE;
            case UNCHANGED, AVAILABLE, WAITING -> 0;
        };
        (status == 0 ? out : err).println(result.text());
        return status;
    }

    /** 1bit-update.service. A look at the channel is no job, so it needs no free space and fills no list of jobs. */
    public int byTimer() throws IOException {
        try {
            var result = agent.apply(new UpdateRequest.Check());
            if (result.state() == State.AVAILABLE) {
                result = agent.apply(new UpdateRequest.FromChannel(true));
            }
            out.println(result.text());
        } catch (Failure e) {
            // A network outage should not fail the unit, and `status` shows the reason.
            err.println(e.problem());
        }
        return 0;
    }
}
