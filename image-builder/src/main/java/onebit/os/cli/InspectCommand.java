package onebit.os.cli;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import onebit.os.base.Json;
import onebit.os.base.Text;
import onebit.os.image.DiskImage;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

@Command(description = "Show what an image holds, read from the image itself.")
final class InspectCommand implements Callable<Integer> {
    @Parameters(arity = "0..1", paramLabel = "IMAGE", description = ImageForms.WITH_DEFAULT)
    String source = ImageForms.DEFAULT;

    @Mixin
    ImageForms forms = new ImageForms();

    @Option(names = "--json", description = "Print it as JSON.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        var image = forms.open(source);
        System.out.print(json ? Json.pretty(asJson(image)) : asText(image));
        return 0;
    }

    private static ObjectNode asJson(DiskImage image) {
        ObjectNode report = Json.MAPPER.valueToTree(image.manifest());
        return report.put("rootHash", image.rootHash())
                .put("commandLine", image.commandLine())
                .putPOJO(
                        "sizes",
                        Map.of(
                                "image",
                                image.size(),
                                "root",
                                image.rootSize(),
                                "uki",
                                image.uki().size()))
                .putPOJO("partitions", image.table().partitions());
    }

    private static String asText(DiskImage image) {
        var manifest = image.manifest();
        return """
                %s %s, engine %s
                Kernel:        %s
                Root hash:     %s
                Command line:  %s
                Sizes:         image %s, root %s, UKI %s

                Pins
                %s
                Partitions
                %s
                Packages (%d)
                %s""".formatted(
                        manifest.name(),
                        manifest.version(),
                        manifest.engine()
                                + (manifest.privateKernels() ? " with private kernels" : "")
                                + (manifest.trial() ? ", with source overrides" : ""),
                        manifest.kernel(),
                        image.rootHash(),
                        image.commandLine(),
                        Text.size(image.size()),
                        Text.size(image.rootSize()),
                        Text.size(image.uki().size()),
                        Text.columns(manifest.pins().stream().map(pin -> List.of(pin.name(), pin.value()))),
                        Text.columns(image.table().partitions().stream()
                                .map(partition -> List.of(
                                        partition.label(),
                                        Text.size(partition.size()),
                                        "at " + Text.size(partition.offset()),
                                        partition.id().toString()))),
                        manifest.packages().size(),
                        Text.columns(manifest.packages().stream().map(one -> List.of(one.name(), one.version()))));
    }
}
