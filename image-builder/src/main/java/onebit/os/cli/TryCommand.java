package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.IoErrors;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Tools;
import onebit.os.disk.Layout;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.ModelSources;
import onebit.os.store.Store;
import onebit.os.vm.GuestModel;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Build the image, boot it in a VM, and ask it something.")
final class TryCommand extends StoreCommand {
    private static final String DEFAULT_PROMPT = "What is the capital of France?";
    private static final List<String> DOCUMENTS =
            List.of("Bread is baked from flour.", "Paris is the capital of France.", "Cats sleep for most of the day.");

    @Mixin
    BuildOptions options = new BuildOptions();

    @Mixin
    GuestModelOptions modelOptions = new GuestModelOptions();

    @Option(
            names = "--prompt",
            paramLabel = "TEXT",
            description = "What to ask the model of --model (default: " + DEFAULT_PROMPT + ").")
    Optional<String> prompt = Optional.empty();

    @Override
    void run(Store store) throws IOException {
        var project = options.source.project();
        var model = modelOptions.find(options.source.offline);
        if (prompt.isPresent() && model.isEmpty()) {
            throw new BadInput("--prompt needs a language model, and the probe is not one", "add --model SOURCE");
        }
        var image = options.build(project, store);
        var spec = VmSpec.of(image, options.output.resolve(ImageOptions.SERIAL_LOG));
        if (model.isPresent()) {
            var guest = model.orElseThrow();
            spec = GuestModelOptions.attach(guest, spec.withMachine(guest.memoryMib(), false), store);
        }
        var tools = options.source.toolbox(project, Tools.VM, store);
        Progress.step("Booting " + image);
        try (var vm = Vm.boot(store, tools, spec)) {
            vm.awaitHealthy();
            if (model.isPresent()) {
                askModel(vm, model.orElseThrow());
            } else {
                askProbe(vm);
            }
            Progress.step("Answered %s after power-on".formatted(Text.seconds(vm.uptime())));
        }
        printNextSteps(image, project.definition().image().name());
    }

    private static void askProbe(Vm vm) throws IOException {
        char letter = ProbeModel.randomLetter();
        if (!vm.watching("an answer", () -> ask(vm, "" + letter)).equals(ProbeModel.answerAfter(letter))) {
            throw new Failed(
                    "the engine should have answered " + ProbeModel.answerAfter(letter),
                    "run `1bit-os test` for a full report");
        }
    }

    private void askModel(Vm vm, GuestModel guest) throws IOException {
        guest.serveOn(vm);
        var fix = "choose another model; `1bit-os run --model` keeps it running, and takes your own requests";
        var question = prompt.orElse(DEFAULT_PROMPT);
        try {
            if (!vm.watching("an answer", GuestModel.PATIENCE, () -> switch (guest.setup()
                    .kind()) {
                case CHAT -> !ask(vm, question).isBlank();
                case EMBEDDING -> embed(vm, question);
                case RERANKING -> rerank(vm, question);
            })) {
                throw new Failed(guest.model().name() + " gave no answer", fix);
            }
        } catch (IOException e) {
            throw new Failed("%s cannot answer: %s".formatted(guest.model().name(), IoErrors.reason(e)), fix, e);
        }
    }

    private static boolean embed(Vm vm, String text) throws IOException {
        var vector = vm.api().embed(text);
        System.out.printf(
                "prompt: %s%nembedding: %d numbers, starting %s%n",
                text,
                vector.size(),
                vector.stream()
                        .limit(4)
                        .map(number -> String.format(Locale.ROOT, "%.4f", number))
                        .collect(Collectors.joining(" ")));
        return !vector.isEmpty();
    }

    private static boolean rerank(Vm vm, String query) throws IOException {
        var ranked = vm.api().rerank(query, DOCUMENTS);
        System.out.printf("prompt: %s%nthe best answer first:%s%n", query, Text.quote(ranked));
        return !ranked.isEmpty();
    }

    private static String ask(Vm vm, String question) throws IOException {
        System.out.printf("prompt: %s%nanswer: ", question);
        var answer = new StringBuilder();
        try {
            vm.api().stream(question, piece -> {
                answer.append(piece);
                // Strip control characters, so that a model's text cannot send escape sequences to the terminal.
                System.out.print(piece.replaceAll("[\\p{Cc}&&[^\\n\\t]]", ""));
                System.out.flush();
            });
        } finally {
            System.out.println();
        }
        return answer.toString();
    }

    private void printNextSteps(Path image, String host) {
        // A URL may contain a login or a signature, which must not be printed.
        var source = modelOptions
                .source
                .map(given -> Text.shellWord(
                        ModelSources.isLocal(given) || given.startsWith("hf:")
                                ? given
                                : Http.shown(Http.address(given))))
                .orElse("hf:OWNER/REPO:QUANT");
        System.out.printf(
                """

                %s
                Or on a box, from a disk of %s or more:
                  1bit-os flash                        lists your removable disks
                  sudo 1bit-os flash %s /dev/DISK
                  1bit-os box %s.local model add %s
                """,
                modelOptions.source.isPresent()
                        ? "Keep it running in a VM:\n  1bit-os run %s --model %s"
                                .formatted(Text.shellWord(image.toString()), source)
                        : """
                        The probe model only continues the alphabet; it shows that the engine loads, computes and streams.

                        Ask a real model in a VM:
                          1bit-os try --model %s""".formatted(source),
                Text.size(Layout.MINIMUM_DISK_SIZE),
                Text.shellWord(image.toString()),
                host,
                source);
    }
}
