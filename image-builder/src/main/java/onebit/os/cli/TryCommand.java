package onebit.os.cli;

import java.io.IOException;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Tools;
import onebit.os.engine.ProbeModel;
import onebit.os.image.Layout;
import onebit.os.store.Store;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Build the image, boot it in a VM, and ask it something.")
final class TryCommand extends StoreCommand {
    @Mixin
    BuildOptions options = new BuildOptions();

    @Override
    void run(Store store) throws IOException {
        var project = options.source.project();
        var image = options.build(project, store);
        var tools = options.source.toolbox(project, Tools.VM, store);
        Progress.step("Booting " + image);
        try (var vm = Vm.boot(store, tools, VmSpec.of(image, options.output.resolve(ImageOptions.SERIAL_LOG)))) {
            vm.awaitHealthy();
            ask(vm);
        }
        System.out.printf(
                """

                The probe model only continues the alphabet; it shows that the engine loads, computes and streams.

                Serve a real model in a VM:
                  1bit-os run %1$s --model MODEL.gguf
                Or on a box, from a disk of %2$s or more:
                  1bit-os flash                        lists your removable disks
                  sudo 1bit-os flash %1$s /dev/DISK
                  1bit-os box %3$s.local model add hf:OWNER/REPO:QUANT
                """,
                Text.shellWord(image.toString()),
                Text.size(Layout.MINIMUM_DISK_SIZE),
                project.definition().name());
    }

    private static void ask(Vm vm) throws IOException {
        char letter = ProbeModel.randomLetter();
        System.out.printf("prompt: %s%nanswer: ", letter);
        var answer = vm.watching("an answer", () -> {
            var text = new StringBuilder();
            vm.api().stream("" + letter, piece -> {
                text.append(piece);
                System.out.print(piece);
                System.out.flush();
            });
            return text.toString();
        });
        System.out.println();
        if (!answer.equals(ProbeModel.answerAfter(letter))) {
            throw new Failed(
                    "the engine should have answered " + ProbeModel.answerAfter(letter),
                    "run `1bit-os test` for a full report");
        }
        Progress.step("Answered %s after power-on".formatted(Text.seconds(vm.uptime())));
    }
}
