package com.example.boot;

import dev.holdfast.LockClient;
import dev.holdfast.spring.CurrentHold;
import dev.holdfast.spring.Locked;
import java.util.HashMap;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.stereotype.Service;

/** Gives each URL a use case, calls a locked method on it, and says what a second client finds. */
@SpringBootApplication
public class Main {
    public static void main(String[] urls) {
        SpringApplication application = new SpringApplication(Main.class);
        var settings = new HashMap<String, Object>();
        settings.put("holdfast.url", urls[0]);
        settings.put("holdfast.timeout", "30s");
        for (int i = 1; i < urls.length; i++) {
            settings.put("holdfast.use.store" + i + ".names", "order:" + i);
            settings.put("holdfast.use.store" + i + ".url", urls[i]);
        }
        application.setDefaultProperties(settings);
        try (var context = application.run()) {
            for (int i = 0; i < urls.length; i++) {
                context.getBean(Orders.class).ship(i, urls[i]);
            }
        }
        System.out.println("boot=" + SpringBootVersion.getVersion());
    }

    @Service
    public static class Orders {
        @Locked(value = "'order:' + #p0", waitFor = "60s")
        public void ship(int id, String url) {
            try (LockClient rival =
                    LockClient.builder().url(url).set("holdfast.timeout", "30s").build()) {
                boolean busy = rival.lock("order:" + id).tryAcquire().isEmpty();
                System.out.println("valid=" + CurrentHold.get().isValid() + " busy=" + busy);
            }
        }
    }
}
