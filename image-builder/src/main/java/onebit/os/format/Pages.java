package onebit.os.format;

import freemarker.template.Configuration;
import freemarker.template.TemplateException;
import java.io.IOException;
import java.io.StringWriter;
import java.util.Map;

/** Fills in the program's own templates. */
public final class Pages {
    private Pages() {}

    /** The template is packed beside a class. */
    public static String render(Class<?> beside, String name, Map<String, ?> model) {
        var configuration = new Configuration(Configuration.VERSION_2_3_35);
        configuration.setClassForTemplateLoading(beside, "");
        configuration.setDefaultEncoding("UTF-8");
        var page = new StringWriter();
        try {
            configuration.getTemplate(name).process(model, page);
        } catch (IOException | TemplateException e) {
            throw new IllegalStateException(e);
        }
        return page.toString();
    }
}
