package onebit.os.image;

import freemarker.cache.StringTemplateLoader;
import freemarker.core.ParseException;
import freemarker.core.TemplateClassResolver;
import freemarker.template.Configuration;
import freemarker.template.TemplateException;
import freemarker.template.TemplateExceptionHandler;
import freemarker.template.TemplateMethodModelEx;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TimeZone;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.board.Board;
import onebit.os.definition.Definition;
import onebit.os.tree.Content;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Renders the overlays: NAME.ftl becomes NAME, and NAME.ftli is only there to be included. */
final class Templates {
    private static final String TEMPLATE = ".ftl";
    private static final String INCLUDE = ".ftli";
    private static final int MAX_SIZE = 16 << 20;

    private final Map<String, Object> model;

    Templates(Definition definition, ImageIdentity identity) {
        TemplateMethodModelEx shell = arguments -> Text.shellWord(String.valueOf(arguments.getFirst()));
        model = Map.of(
                "image",
                        new TreeMap<>(Map.of(
                                "name", identity.name(),
                                "version", identity.version(),
                                "suite", definition.image().suite(),
                                "date", identity.date().toString())),
                "engine", Map.of("kind", identity.engine().toString()),
                "hardware", Map.of("npu", definition.npu()),
                "board", facts(Board.BUILT_IN),
                "update", definition.updateUrl().map(url -> Map.of("url", url)).orElse(Map.of()),
                "vars", definition.vars(),
                "shell", shell);
    }

    /** For the board's own overlay. */
    private static Map<String, Object> facts(Board board) {
        return Map.of(
                "gpu", facts(board.gpu()),
                "npu", facts(board.npu()),
                "temperatureDriver", board.temperatureDriver(),
                "powerModeFiles", board.powerModeFiles());
    }

    private static Map<String, String> facts(Board.Device device) {
        return Map.of("vendor", device.vendor(), "device", device.device(), "driver", device.driver());
    }

    /** The overlay's files at their places in the root. */
    Tree render(Overlay overlay) throws IOException {
        var configuration = configuration(overlay);
        var tree = Tree.builder();
        for (var entry : overlay.files().nodes().entrySet()) {
            var path = entry.getKey();
            var place = TreePath.of(overlay.mountPoint() + path);
            if (entry.getValue() instanceof Node.File file && path.endsWith(TEMPLATE)) {
                var rendered = Content.of(render(configuration, overlay.folder(), path.substring(1)));
                tree.put(place.substring(0, place.length() - TEMPLATE.length()), new Node.File(file.meta(), rendered));
            } else if (!path.endsWith(INCLUDE)) {
                tree.put(place, entry.getValue());
            }
        }
        return tree.build();
    }

    private String render(Configuration configuration, Path folder, String name) throws IOException {
        try {
            var text = new StringWriter();
            configuration.getTemplate(name).process(model, text);
            return text.toString();
        } catch (ParseException e) {
            throw error(folder.resolve(e.getTemplateName()), e.getLineNumber(), e.getEditorMessage(), e);
        } catch (TemplateException e) {
            throw error(
                    folder.resolve(Objects.requireNonNullElse(e.getTemplateSourceName(), name)),
                    e.getLineNumber(),
                    e.getMessageWithoutStackTop(),
                    e);
        } catch (StackOverflowError e) {
            throw error(folder.resolve(name), 1, "it includes or calls itself recursively, with no end", e);
        }
    }

    private static BadInput error(Path file, @Nullable Integer line, String message, Throwable cause) {
        // After the dashes, Freemarker gives tips for Java programmers.
        var problem = StringUtils.substringBefore(message, "----").replaceAll("\\s*\\[in template.*?\\]", "");
        return new BadInput(
                "%s:%s: %s".formatted(file, Objects.requireNonNullElse(line, 1), StringUtils.normalizeSpace(problem)),
                "a template knows image, engine, hardware, update, vars and shell(); write a literal ${x} as ${r\"${x}\"}",
                cause);
    }

    private static Configuration configuration(Overlay overlay) throws IOException {
        var loader = new StringTemplateLoader();
        for (var file : overlay.files().files().entrySet()) {
            if (file.getKey().endsWith(TEMPLATE) || file.getKey().endsWith(INCLUDE)) {
                var name = file.getKey().substring(1);
                if (file.getValue().size() > MAX_SIZE) {
                    throw new BadInput(
                            "the template %s is over 16 MiB"
                                    .formatted(overlay.folder().resolve(name)),
                            "take .ftl off its name");
                }
                loader.putTemplate(
                        name,
                        TextFile.decode(
                                overlay.folder().resolve(name), file.getValue().bytes()));
            }
        }
        var configuration = new Configuration(Configuration.VERSION_2_3_35);
        configuration.setTemplateLoader(loader);
        configuration.setLocalizedLookup(false);
        configuration.setLocale(Locale.ROOT);
        configuration.setTimeZone(TimeZone.getTimeZone(ZoneOffset.UTC));
        configuration.setNumberFormat("computer");
        configuration.setBooleanFormat("c");
        configuration.setLogTemplateExceptions(false);
        configuration.setWrapUncheckedExceptions(true);
        configuration.setTemplateExceptionHandler(TemplateExceptionHandler.RETHROW_HANDLER);
        // A template cannot run programs or read the host's files.
        configuration.setNewBuiltinClassResolver(TemplateClassResolver.ALLOWS_NOTHING_RESOLVER);
        return configuration;
    }
}
