package onebit.os.vm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;
import onebit.os.base.Cause;
import org.apache.commons.lang3.StringUtils;

/** The outcome of each check of a {@link SmokeTest}. {@code cause} is that of the first failure. */
public record TestReport(
        List<Case> cases,
        @com.fasterxml.jackson.annotation.JsonIgnore Cause cause) {
    private static final String SUITE = "1bit-os";

    public enum Outcome {
        PASSED,
        FAILED,
        NOT_RUN
    }

    public record Case(String name, Outcome outcome, String detail, Duration time) {}

    public long count(Outcome outcome) {
        return cases.stream().filter(one -> one.outcome() == outcome).count();
    }

    public Optional<Case> firstFailure() {
        return cases.stream().filter(one -> one.outcome() == Outcome.FAILED).findFirst();
    }

    public String junitXml() {
        var text = new StringWriter();
        try {
            var xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
            xml.writeStartDocument(UTF_8.name(), "1.0");
            xml.writeStartElement("testsuite");
            xml.writeAttribute("name", SUITE);
            xml.writeAttribute("tests", Integer.toString(cases.size()));
            xml.writeAttribute("failures", Long.toString(count(Outcome.FAILED)));
            xml.writeAttribute("errors", "0");
            xml.writeAttribute("skipped", Long.toString(count(Outcome.NOT_RUN)));
            xml.writeAttribute("time", seconds(cases.stream().map(Case::time).reduce(Duration.ZERO, Duration::plus)));
            for (var one : cases) {
                xml.writeCharacters("\n");
                write(one, xml);
            }
            xml.writeEndDocument();
            xml.close();
        } catch (XMLStreamException e) {
            throw new IllegalStateException(e);
        }
        return text + "\n";
    }

    private static void write(Case one, XMLStreamWriter xml) throws XMLStreamException {
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", SUITE);
        xml.writeAttribute("name", one.name());
        xml.writeAttribute("time", seconds(one.time()));
        // XML has no way to write these characters, and a guest may print any.
        var detail = one.detail().replaceAll("[\\p{Cntrl}\\uFFFE\\uFFFF&&[^\t\n]]", "?");
        if (one.outcome() != Outcome.PASSED) {
            xml.writeStartElement(one.outcome() == Outcome.FAILED ? "failure" : "skipped");
            xml.writeAttribute("message", StringUtils.substringBefore(detail, '\n'));
            xml.writeCharacters(detail);
            xml.writeEndElement();
        } else if (!detail.isEmpty()) {
            xml.writeStartElement("system-out");
            xml.writeCharacters(detail);
            xml.writeEndElement();
        }
        xml.writeEndElement();
    }

    private static String seconds(Duration time) {
        return Double.toString(time.toMillis() / 1000.0);
    }
}
