package onebit.os.cli;

import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.gguf.ProbeModel;
import onebit.os.store.Store;
import onebit.os.vm.VmSpec;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Boot a copy of an image in a VM and leave it up, with the API and SSH on loopback.")
final class RunCommand extends StoreCommand {
    @Mixin
    ImageOptions options = new ImageOptions();

    @Mixin
    GuestModelOptions modelOptions = new GuestModelOptions();

    @Option(names = "--port", paramLabel = "PORT", description = "The API's port (default: any free one).")
    int apiPort;

    @Option(names = "--ssh-port", paramLabel = "PORT", description = "SSH's port (default: any free one).")
    int sshPort;

    @Option(
            names = "--memory",
            paramLabel = "MIB",
            description = "The VM's memory (default: " + VmSpec.MEMORY_MIB + ", and more for a model).")
    @Nullable
    Integer memory;

    @Option(names = "--network", description = "Let the VM reach the network, this host included.")
    boolean network;

    @Override
    void run(Store store) throws IOException {
        var model = modelOptions.find(options.source.offline).orElse(null);
        var spec = options.checkedSpec(store)
                .withAccess(apiPort, sshPort, Map.of())
                .withMachine(
                        Objects.requireNonNullElse(memory, model == null ? VmSpec.MEMORY_MIB : model.memoryMib()),
                        network);
        try (var vm = options.boot(model == null ? spec : GuestModelOptions.attach(model, spec, store), store)) {
            vm.awaitHealthy();
            if (model != null) {
                model.serveOn(vm);
            }
            System.out.printf(
                    """
                    API:    %1$s/v1
                    Key:    %2$s
                    Model:  %3$s
                    Ask:    curl %1$s/v1/chat/completions -H 'Authorization: Bearer %2$s' -d '{"messages":[{"role":"user","content":"abc"}]}'
                    Shell:  ssh -F %4$s vm
                    Manage: 1bit-os box -F %4$s vm status
                    Page:   %1$s/
                    """,
                    vm.api().address(),
                    vm.api().key(),
                    model == null ? ProbeModel.NAME : model.model().name(),
                    Text.shellWord(vm.ssh().config().toString()));
            Progress.step("Ctrl-C ends the VM and discards its disk");
            vm.awaitEnd();
        }
    }
}
