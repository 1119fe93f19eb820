package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Files;
import onebit.os.base.AtomicFile;
import onebit.os.base.Failed;
import onebit.os.base.Json;
import onebit.os.base.Text;
import onebit.os.store.Store;
import onebit.os.vm.SmokeTest;
import onebit.os.vm.TestReport;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Boot a copy of an image in a VM and check it. Writes junit.xml and serial.log.")
final class TestCommand extends StoreCommand {
    @Mixin
    ImageOptions options = new ImageOptions();

    @Option(names = "--json", description = "Print the results as JSON.")
    boolean json;

    @Override
    void run(Store store) throws IOException {
        var spec = options.checkedSpec(store);
        var xml = options.outputFolder().resolve("junit.xml");
        // Delete the old report first, or a killed run would leave an earlier run's pass in place.
        Files.deleteIfExists(xml);
        TestReport report;
        try (var vm = options.boot(spec, store)) {
            report = new SmokeTest(vm).run(one -> (json ? System.err : System.out).println(line(one)));
        }
        AtomicFile.writeString(xml, report.junitXml());
        System.out.print(json ? Json.pretty(report) : summary(report));
        var failure = report.firstFailure();
        if (failure.isPresent()) {
            throw new Failed(failure.orElseThrow().detail(), "see %s and %s".formatted(spec.serialLog(), xml))
                    .causedBy(report.cause());
        }
    }

    private static String line(TestReport.Case one) {
        return switch (one.outcome()) {
            case PASSED -> "ok       %s (%s)".formatted(one.name(), Text.seconds(one.time()));
            case FAILED ->
                "FAILED   %s: %s"
                        .formatted(
                                one.name(), StringUtils.stripEnd(StringUtils.substringBefore(one.detail(), '\n'), ":"));
            case NOT_RUN -> "not run  %s: %s".formatted(one.name(), one.detail());
        };
    }

    private static String summary(TestReport report) {
        return "Checks: %d ok, %d failed, %d not run%n"
                .formatted(
                        report.count(TestReport.Outcome.PASSED),
                        report.count(TestReport.Outcome.FAILED),
                        report.count(TestReport.Outcome.NOT_RUN));
    }
}
