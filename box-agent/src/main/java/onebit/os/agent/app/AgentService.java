package onebit.os.agent.app;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.calls.SocketServer;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.base.BadInput;
import onebit.os.base.Task;
import org.apache.commons.io.function.IORunnable;

/** 1bit-agent.service: serves the socket that systemd hands over. */
final class AgentService {
    private AgentService() {}

    static int run(Machine machine) throws IOException {
        if (!(System.inheritedChannel() instanceof ServerSocketChannel socket)) {
            throw new BadInput("the agent was started without its socket", "run: systemctl start 1bit-agent.service");
        }
        var agent = new Agent(machine, Devices.real(machine));
        agent.recover();
        Task.start(agent.updates::watch);
        // Each gets its own thread, since a load can take minutes and may be what the watchdog must catch.
        repeat(agent.models.watchdog::look);
        repeat(agent.models.backgroundLoading::run);
        repeat(agent.models.setupRefresh::run);
        new SocketServer(agent.dispatcher, "root").serve(socket);
        return 0;
    }

    private static void repeat(IORunnable work) {
        Task.start(() -> {
            for (var last = ""; ; Task.sleep(Duration.ofSeconds(5))) {
                try {
                    work.run();
                } catch (IOException | RuntimeException e) {
                    var problem = Routes.problemOf(e).problem();
                    if (!problem.equals(last)) {
                        Journal.error("Cannot supervise the engines: " + problem);
                    }
                    last = problem;
                }
            }
        });
    }
}
