package dev.holdfast.spring;

import dev.holdfast.LockClient;
import dev.holdfast.spring.call.Rule;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops the application from starting if an annotation would be ignored, or would fail at its first call. */
record StartupCheck(ConfigurableListableBeanFactory beans, List<LockAdvisor> advisors, LockClient client, Made made)
        implements SmartInitializingSingleton {

    @Override
    public void afterSingletonsInstantiated() {
        made.starting = false;
        beans.getBeanNamesIterator().forEachRemaining(name -> {
            Object singleton = beans.getSingleton(name);
            Object bean = singleton instanceof FactoryBean ? null : singleton;
            Class<?> type = bean != null ? AopProxyUtils.ultimateTargetClass(bean) : declaredType(name);
            if (type != null && !type.getName().startsWith("org.springframework.")) {
                check(name, bean, ClassUtils.getUserClass(type));
            }
        });
    }

    private @Nullable Class<?> declaredType(String name) {
        boolean template = beans.containsBeanDefinition(name)
                && beans.getBeanDefinition(name).isAbstract();
        return template ? null : beans.getType(name, false);
    }

    private void check(String name, @Nullable Object bean, Class<?> type) {
        advisors.forEach(advisor -> advisor.refuseOn(type));
        for (Method method : ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
            for (LockAdvisor advisor : advisors) {
                if (advisor.isOn(method)) {
                    Rule rule = advisor.resolve(method, type).rule();
                    checkLimits(advisor, method, rule);
                    checkNotCallback(advisor, method, name, type);
                    if (bean != null && !isStandIn(name)) {
                        checkProxied(advisor, method, bean);
                    }
                    // The bean is then destroyed before the client, so it can still lock on its way out.
                    for (String clientName : beans.getBeanNamesForType(LockClient.class, false, false)) {
                        beans.registerDependentBean(clientName, name);
                    }
                }
            }
        }
    }

    /** A test's mock is a bean that has a definition, but was not made from it. It has no proxy, and needs none. */
    private boolean isStandIn(String name) {
        return beans.containsBeanDefinition(name) && !made.names.contains(name);
    }

    private void checkLimits(LockAdvisor advisor, Method method, Rule rule) {
        try {
            rule.check(client);
        } catch (IllegalArgumentException e) {
            throw advisor.refusal(method, e.getMessage(), e);
        }
    }

    /** Spring calls these on the bare bean, before it has a proxy or past it. */
    private void checkNotCallback(LockAdvisor advisor, Method method, String name, Class<?> type) {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        if (annotations.isPresent("jakarta.annotation.PostConstruct")
                || annotations.isPresent("jakarta.annotation.PreDestroy")
                || (method.getParameterCount() == 0 && callbackNames(name, type).contains(method.getName()))) {
            throw advisor.refusal(
                    method,
                    "Spring calls a bean's init and destroy methods without its proxy. Take the lock with LockClient"
                            + " there, or call a method of another bean.",
                    null);
        }
    }

    private List<String> callbackNames(String name, Class<?> type) {
        List<String> names = new ArrayList<>();
        if (InitializingBean.class.isAssignableFrom(type)) {
            names.add("afterPropertiesSet");
        }
        if (DisposableBean.class.isAssignableFrom(type)) {
            names.add("destroy");
        }
        if (beans.containsBeanDefinition(name)) {
            BeanDefinition definition = beans.getMergedBeanDefinition(name);
            Stream.of(definition.getInitMethodName(), definition.getDestroyMethodName())
                    .filter(Objects::nonNull)
                    .forEach(names::add);
        }
        return names;
    }

    private static void checkProxied(LockAdvisor advisor, Method method, Object bean) {
        Object layer = bean;
        while (layer instanceof Advised proxy && proxy.indexOf(advisor) < 0) {
            layer = AopProxyUtils.getSingletonTarget(layer);
        }
        if (!(layer instanceof Advised)) {
            throw advisor.refusal(
                    method,
                    "its bean has no proxy. Let Spring make the bean, and do not inject it into a BeanPostProcessor.",
                    null);
        }
        if (AopUtils.isJdkDynamicProxy(layer) && !isOnInterface(method, layer)) {
            throw advisor.refusal(
                    method,
                    "its proxy has only the bean's interfaces. Add it to one, or set spring.aop.proxy-target-class=true.",
                    null);
        }
    }

    private static boolean isOnInterface(Method method, Object proxy) {
        Class<?> target = AopProxyUtils.ultimateTargetClass(proxy);
        for (Class<?> face : proxy.getClass().getInterfaces()) {
            for (Method declared : face.getMethods()) {
                if (AopUtils.getMostSpecificMethod(declared, target).equals(method)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Notes the beans that Spring makes, from before the time when it can give them proxies. */
    static final class Made implements BeanPostProcessor, PriorityOrdered {
        private final Set<String> names = ConcurrentHashMap.newKeySet();
        private volatile boolean starting = true;

        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (starting) {
                names.add(name);
            }
            return bean;
        }

        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE;
        }
    }
}
