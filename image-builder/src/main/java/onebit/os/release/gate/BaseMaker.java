package onebit.os.release.gate;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Json;
import onebit.os.base.OutputFolder;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.lang3.StringUtils;

/** Makes the bases that the settings name and that are not there. It never replaces one. */
public final class BaseMaker {
    /** Enough for the 8 x 512 tokens that are compared, with any tokenizer. */
    private static final int TEXT_LENGTH = 32_000;

    private static final String TEXT = GateShell.WORK + "/text";
    private static final String LOGITS = GateShell.WORK + "/logits";

    private final ChecksumList manifest;
    private final List<GateSettings.Model> wanted;
    private final String text;

    private BaseMaker(ChecksumList manifest, List<GateSettings.Model> wanted, String text) {
        this.manifest = manifest;
        this.wanted = wanted;
        this.text = text;
    }

    /** Checks all that needs no engine, and adds to the manifest the models and bases that it does not list yet. */
    public static BaseMaker prepare(GateSettings settings, Optional<Path> textFile) throws IOException {
        // If several models share a base, it is made from the first of them.
        var byBase = new LinkedHashMap<Path, GateSettings.Model>();
        settings.models().forEach(model -> model.base().ifPresent(base -> byBase.putIfAbsent(base, model)));
        if (byBase.isEmpty()) {
            throw new BadInput(
                    "no model of the gate's settings has a base",
                    "give each [[gate.models]] the path for its base, as base = \"NAME.kld\"");
        }
        var text = textFile.isPresent() ? checkedText(textFile.orElseThrow()) : manual();
        var manifest = settings.checksums();
        for (var model : settings.models()) {
            try {
                model.header();
            } catch (IOException e) {
                throw new BadInput(
                        "cannot use the model %s: %s".formatted(model.file(), IoErrors.reason(e)),
                        "set its `file` under [[gate.models]] to a .gguf file",
                        e);
            }
        }
        for (var file : settings.modelsAndBases()) {
            if (!manifest.lists(file)) {
                manifest.record(file, Sha256.of(file));
            } else if (manifest.faultOf(file).isPresent()) {
                throw new BadInput(
                        "%s does not match %s".formatted(file, manifest.file()),
                        "get the file again; or, if it was meant to change, delete its line there and its base");
            }
        }
        byBase.keySet().removeIf(base -> Files.exists(base) && Files.exists(BaseReplies.beside(base)));
        for (var base : byBase.keySet()) {
            OutputFolder.requireWritable(base.resolveSibling(""));
        }
        return new BaseMaker(manifest, List.copyOf(byBase.values()), StringUtils.left(text, TEXT_LENGTH));
    }

    public boolean hasWork() {
        return !wanted.isEmpty();
    }

    /** Returns the files that it made. */
    public List<Path> makeOn(GateShell shell) throws IOException {
        var madeWith = "%s on the %s".formatted(shell.subject().release(), shell.usesGpu() ? "GPU" : "CPU");
        var made = new ArrayList<Path>();
        for (var model : wanted) {
            var base = model.base().orElseThrow();
            var tested = ModelUnderTest.of(shell, model);
            try {
                // The replies come first, so that new logits never stand beside the replies of an earlier base.
                Progress.step("Asking " + model.name());
                var replies = Json.pretty(new BaseReplies(BaseReplies.FORMAT, madeWith, replies(tested)));
                made.add(save(BaseReplies.beside(base), file -> Files.writeString(file, replies)));
                if (!Files.exists(base)) {
                    Progress.step("Storing the logits of " + model.name());
                    storeLogits(tested);
                    made.add(save(base, file -> shell.take(LOGITS, file)));
                }
            } catch (IOException e) {
                throw new Failed(
                        "cannot make the base of %s: %s".formatted(model.name(), IoErrors.reason(e)),
                        "use an image that runs this model correctly; the bases that were made are kept",
                        e);
            }
        }
        return made;
    }

    private static Map<String, String> replies(ModelUnderTest tested) throws IOException {
        tested.startEngine();
        var engine = tested.client();
        var questions = new ArrayList<>(Question.KNOWN);
        questions.add(Question.NEEDLE);
        if (tested.fitsLongPrompt()) {
            questions.add(engine.longQuestion());
        }
        var replies = new TreeMap<String, String>();
        for (var question : questions) {
            try {
                replies.put(question.name(), engine.ask(question).text());
            } catch (EngineClient.TooLong e) {
                Progress.step(
                        "This model cannot pass the gate's %s row: %s".formatted(question.name(), e.getMessage()));
            }
        }
        tested.stopEngine();
        return replies;
    }

    // llama-perplexity exits with status 0 after most errors, so the new base is checked by comparing against it.
    private void storeLogits(ModelUnderTest tested) throws IOException {
        tested.shell()
                .run("mkdir -p %s; rm -f %s; printf %%s %s >%s"
                        .formatted(GateShell.WORK, LOGITS, Text.shellWord(text), TEXT));
        var output = tested.storeLogits(TEXT, LOGITS);
        var check = tested.divergence(LOGITS);
        if (check.result() != Row.Result.PASS) {
            throw new IOException("the image fails against its own logits (%s):%s"
                    .formatted(check.detail(), Text.tail(output.text(), 4)));
        }
    }

    // The hash is recorded before the rename, so that an existing file always has the right hash in the manifest.
    private Path save(Path target, IOConsumer<Path> writer) throws IOException {
        AtomicFile.write(target, file -> {
            writer.accept(file);
            manifest.record(target, Sha256.of(file));
        });
        return target;
    }

    private static String checkedText(Path file) {
        var text = TextFile.read(file).replace("\r\n", "\n");
        if (text.length() < TEXT_LENGTH) {
            throw new BadInput(
                    "%s has %d characters, and a base needs %d".formatted(file, text.length(), TEXT_LENGTH),
                    "give a longer text, or leave --text out");
        }
        return text;
    }

    /** The default text is this project's docs. No model has memorised them, which would hide small errors. */
    private static String manual() throws IOException {
        var pages = new StringBuilder();
        for (var page : Io.list(Places.home().resolve("docs"))) {
            if (page.toString().endsWith(".md")) {
                pages.append(TextFile.read(page));
            }
        }
        return pages.toString();
    }
}
