package onebit.os.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.concurrent.Callable;
import onebit.os.base.Finding;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.doctor.Doctor;
import onebit.os.release.weekly.Schedule;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Check that this host can build and boot images. It changes nothing on the host.")
final class DoctorCommand implements Callable<Integer> {
    @Mixin
    ProjectOptions source = new ProjectOptions();

    @Option(names = "--json", description = "Print the findings as JSON.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        var findings = new ArrayList<>(Doctor.examine(source::project, source::mirror));
        for (var job : Schedule.ofOtherCopies()) {
            findings.add(new Finding<>(
                    "weekly job",
                    Doctor.Verdict.NOTE,
                    job + ", and this is " + Places.launcher(),
                    "to move the job to this copy, run `1bit-os weekly --install` again"));
        }
        if (json) {
            System.out.print(Json.pretty(findings));
        } else {
            for (var finding : findings) {
                System.out.printf("%-8s %s: %s%n", finding.verdict(), finding.subject(), finding.detail());
                if (!finding.fix().isEmpty()) {
                    System.out.println("         fix: " + finding.fix());
                }
            }
        }
        return findings.stream().anyMatch(finding -> finding.verdict() == Doctor.Verdict.FAILED) ? 1 : 0;
    }
}
