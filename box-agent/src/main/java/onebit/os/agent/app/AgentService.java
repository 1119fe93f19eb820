package onebit.os.agent.app;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import onebit.os.agent.calls.SocketServer;
import onebit.os.agent.machine.Machine;
import onebit.os.base.BadInput;
import onebit.os.base.Task;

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
        new SocketServer(agent.dispatcher, "root").serve(socket);
        return 0;
    }
}
