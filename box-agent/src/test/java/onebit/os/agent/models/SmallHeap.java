package onebit.os.agent.models;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Dispatcher;
import onebit.os.agent.calls.Jobs;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.calls.SocketServer;
import onebit.os.agent.fetch.DirectFetcher;
import onebit.os.agent.fetch.FetchClient;
import onebit.os.agent.fetch.FetchService;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.Connection;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelSources;
import org.apache.commons.io.function.IORunnable;

/** Downloads a model through the worker's socket, and uploads it through the agent's, all in this process's heap. */
final class SmallHeap {
    private SmallHeap() {}

    /** Prints the stored models' hashes. The arguments are the model's file, its address, and a folder for sockets. */
    public static void main(String[] arguments) throws IOException {
        var file = Path.of(arguments[0]);
        var sockets = Path.of(arguments[2]);
        try (var box = new TestBox();
                var workerSocket = listen(sockets.resolve("worker"));
                var agentSocket = listen(sockets.resolve("agent"))) {
            new BoxModels(box).equip().box().boot();
            // The plain file system: the one that cuts the power keeps files in memory.
            var machine = new Machine(box.path("/"), box.image, box.systemd, box.time);
            var routes = new Routes();
            var jobs = new Jobs(machine, routes);
            var models = new Models(machine, box.engines, new FetchClient(sockets.resolve("worker")), jobs, routes);
            var worker = new FetchService(sockets, new DirectFetcher(URI.create(arguments[1])));
            var agent = new SocketServer(new Dispatcher(routes, jobs), System.getProperty("user.name"));
            inBackground(() -> worker.serve(workerSocket, Duration.ofMinutes(10)));
            inBackground(() -> agent.serve(agentSocket));

            try (var channel = SocketChannel.open(agentSocket.getLocalAddress())) {
                var connection = new Connection(Channels.newInputStream(channel), Channels.newOutputStream(channel));
                var local = NewModel.of(
                        ModelSources.find(file.toString(), Optional.of("uploaded"), Sha256.parse(arguments[3])));
                for (Request<?> request : List.of(
                        new ModelRequest.Add(ModelSource.of(arguments[1]), EngineOptions.DEFAULT, false),
                        new ModelRequest.Prepare(local, EngineOptions.DEFAULT),
                        new ModelRequest.UploadFile("uploaded", local.files().getFirst(), 0, local.size()),
                        new ModelRequest.AddFiles(local, EngineOptions.DEFAULT, false),
                        ModelScene.use("uploaded", 512))) {
                    Wire.resultOf(request, connection.send(request, out -> Files.copy(file, out), _ -> {}));
                }
            }
            for (var model : models.list()) {
                System.out.println(model.files().getFirst().sha256().orElseThrow());
            }
        }
    }

    static ServerSocketChannel listen(Path socket) throws IOException {
        return ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
    }

    static Task<Boolean> inBackground(IORunnable work) {
        return Task.start(() -> {
            work.run();
            return true;
        });
    }
}
